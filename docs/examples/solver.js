// A small SMO for C-SVC that speaks the protocol: svmqp test --command "node solver.js"
const TOL = 1e-3;
const STEPS = 200000;

function evaluate({ name, gamma, coef0, degree }, x, z) {
  if (name === "rbf") return Math.exp(-gamma * x.reduce((sum, xk, k) => sum + (xk - z[k]) ** 2, 0));
  const dot = x.reduce((sum, xk, k) => sum + xk * z[k], 0);
  return name === "poly" ? (gamma * dot + coef0) ** degree : dot;
}

function solve({ X, y, C, kernel, weights }) {
  const K = X.map((x) => Float64Array.from(X, (z) => evaluate(kernel, x, z)));
  const bound = y.map((label, k) => label * C * (weights ? weights[k] : 1));
  const low = bound.map((b) => Math.min(b, 0));
  const high = bound.map((b) => Math.max(b, 0));
  const coef = y.map(() => 0);
  const v = Float64Array.from(y); // y - K coef
  for (let steps = 0; ; steps++) {
    let i = -1;
    let j = -1;
    for (let k = 0; k < y.length; k++) {
      if (coef[k] < high[k] && (i < 0 || v[k] > v[i])) i = k;
      if (coef[k] > low[k] && (j < 0 || v[k] < v[j])) j = k;
    }
    const converged = v[i] - v[j] < TOL;
    if (converged || steps === STEPS) return { coef, bias: (v[i] + v[j]) / 2, converged };
    const curvature = Math.max(K[i][i] + K[j][j] - 2 * K[i][j], 1e-12);
    const step = Math.min((v[i] - v[j]) / curvature, high[i] - coef[i], coef[j] - low[j]);
    coef[i] = Math.min(coef[i] + step, high[i]);
    coef[j] = Math.max(coef[j] - step, low[j]);
    for (let k = 0; k < y.length; k++) v[k] -= step * (K[i][k] - K[j][k]);
  }
}

const say = (message) => console.log(JSON.stringify(message));
say({ protocol: 1, formulations: ["c-svc"], kernels: ["linear", "poly", "rbf"], features: ["weights"], tol: TOL });
require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => say(solve(JSON.parse(line))));
