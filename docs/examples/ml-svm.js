// npm's ml-svm behind the protocol: npm install ml-svm && svmqp test --command "node ml-svm.js"
const SVM = require("ml-svm");
const TOL = 1e-4; // its default

function solve({ X, y, C, kernel }) {
  // It picks pairs at random. The same choices on every call let a failing case replay.
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  // Its default, whitening, rescales the features, and that is another problem.
  const options = { C, tol: TOL, kernel: kernel.name, whitening: false, random };
  const svm = new SVM({ ...options, kernelOptions: { sigma: Math.sqrt(1 / (2 * kernel.gamma)) } });
  const coef = y.map(() => 0);
  try {
    svm.train(X, y);
  } catch (error) {
    if (error.message !== "max iterations reached") return { refused: error.message };
    return { coef: svm.alphas.map((alpha, row) => alpha * y[row]), bias: svm.b, converged: false };
  }
  svm.supportVectors().forEach((row, k) => (coef[row] = svm.alphas[k] * y[row]));
  return { coef, bias: svm.b, values: svm.margin(X) };
}

const say = (message) => console.log(JSON.stringify(message));
const versions = { "ml-svm": require("ml-svm/package.json").version };
// Its polynomial kernel is left out: the current ml-kernel-polynomial no longer loads in it.
say({ protocol: 1, name: "ml-svm", versions, formulations: ["c-svc"], kernels: ["linear", "rbf"], tol: TOL });
require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => say(solve(JSON.parse(line))));
