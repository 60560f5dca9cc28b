const SVM = require("ml-svm");
const svm = new SVM({ C: 1, whitening: false });
svm.train([[0], [200]], [-1, 1]);
console.log(svm.predict([[0], [200]]), "for the labels [ -1, 1 ], with w =", svm.W);
