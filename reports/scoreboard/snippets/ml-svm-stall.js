const SVM = require("ml-svm");
const svm = new SVM({ C: 1, whitening: false });
svm.train([[0], [0], [0]], [-1, 1, 1]);
console.log("the bias is", svm.b, "where only 1 is optimal");
