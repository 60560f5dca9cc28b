# A small SMO for C-SVC that speaks the protocol: svmqp test --command "Rscript solver.R"
library(jsonlite)
TOL <- 1e-3
STEPS <- 20000

gram <- function(X, kernel) {
  switch(kernel$name,
    linear = tcrossprod(X),
    poly = (kernel$gamma * tcrossprod(X) + kernel$coef0)^kernel$degree,
    rbf = exp(-kernel$gamma * unname(as.matrix(dist(X)))^2)
  )
}

solve_svc <- function(problem) {
  y <- problem$y
  K <- gram(problem$X, problem$kernel)
  bound <- problem$C * y * (if (is.null(problem$weights)) 1 else problem$weights)
  low <- pmin(bound, 0)
  high <- pmax(bound, 0)
  coef <- 0 * y
  v <- y # y - K coef
  for (steps in seq_len(STEPS)) {
    i <- which.max(replace(v, coef >= high, -Inf))
    j <- which.min(replace(v, coef <= low, Inf))
    converged <- v[i] - v[j] < TOL
    if (converged) break
    curvature <- max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
    step <- min((v[i] - v[j]) / curvature, high[i] - coef[i], coef[j] - low[j])
    coef[i] <- min(coef[i] + step, high[i])
    coef[j] <- max(coef[j] - step, low[j])
    v <- v - step * (K[, i] - K[, j])
  }
  list(coef = coef, bias = (v[i] + v[j]) / 2, converged = converged)
}

say <- function(message) {
  # jsonlite keeps only four decimals unless it is told otherwise.
  writeLines(toJSON(message, auto_unbox = TRUE, digits = I(17)))
  flush(stdout())
}

say(list(protocol = 1, formulations = "c-svc", kernels = c("linear", "poly", "rbf"), features = "weights", tol = TOL))
input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) say(solve_svc(fromJSON(line)))
