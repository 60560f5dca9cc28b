// The test vectors against npm's libsvm-js: npm install libsvm-js && node run.js vectors.json
const SVM = require("libsvm-js/asm");
const { cases } = JSON.parse(require("fs").readFileSync(process.argv[2], "utf8"));
const TYPES = ["c-svc", "nu-svc", "one-class", "epsilon-svr", "nu-svr"];
const dot = (x, z) => x.reduce((sum, _, j) => sum + x[j] * z[j], 0);
const KERNELS = {
  linear: (_, x, z) => dot(x, z),
  poly: (k, x, z) => (k.gamma * dot(x, z) + k.coef0) ** k.degree,
  rbf: (k, x, z) => Math.exp(-k.gamma * x.reduce((sum, _, j) => sum + (x[j] - z[j]) ** 2, 0)),
};

// The library predicts labels only, so f is computed from the coefficients of its saved model.
function fit({ formulation, X, y, C, nu, epsilon, kernel: { name, ...parameters } }) {
  const [type, kernel] = [TYPES.indexOf(formulation), Object.keys(KERNELS).indexOf(name)];
  const svm = new SVM({ type, kernel, cost: C, nu, epsilon, ...parameters, quiet: true, cacheSize: 1 });
  svm.train(X, y ?? X.map(() => 1));
  const [head, vectors] = svm.serializeModel().split("\nSV\n");
  const [coef, rows] = [vectors.split("\n").map(parseFloat), svm.getSVIndices()];
  const sign = formulation.endsWith("svc") ? svm.getLabels()[0] : 1; // its f > 0 means its first label
  const rho = Number(head.match(/^rho (.*)/m)[1]);
  svm.free();
  return (x) => sign * rows.reduce((f, row, k) => f + coef[k] * KERNELS[name](parameters, X[row], x), -rho);
}

const chosen = cases.filter(({ needs, problem }) => !needs.length && problem.kernel.name in KERNELS);
const failed = chosen.filter(({ problem, points, low, high }) => {
  const values = points.map(fit(problem));
  return !values.every((f, i) => low[i] <= f && f <= high[i]);
});
for (const { id, catches } of failed) console.log(`FAIL ${id}, which catches ${catches}`);
console.log(`${chosen.length - failed.length} of ${chosen.length} cases pass`);
process.exitCode = failed.length ? 1 : 0;
