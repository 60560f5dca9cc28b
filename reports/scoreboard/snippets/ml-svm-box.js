const SVM = require("ml-svm");
let state = 1;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const svm = new SVM({ C: 3.6, whitening: false, random });
svm.train([[0], [0], [1]], [1, -1, 1]);
console.log("the largest multiplier is", Math.max(...svm.alphas), "with C = 3.6");
