# R's kernlab behind the protocol: svmqp test --command "Rscript kernlab.R"
# With the argument C-bsvc it tests that solver, which penalises the bias at a fixed scale of 1.
library(jsonlite)
suppressMessages(library(kernlab))
bounded <- identical(commandArgs(TRUE), "C-bsvc")
TYPES <- c("c-svc" = "C-svc", "nu-svc" = "nu-svc", "one-class" = "one-svc", "epsilon-svr" = "eps-svr", "nu-svr" = "nu-svr")
if (bounded) TYPES <- c("c-svc" = "C-bsvc")

solve_svm <- function(problem) {
  k <- problem$kernel
  kernel <- switch(k$name,
    linear = vanilladot(),
    poly = polydot(degree = k$degree, scale = k$gamma, offset = k$coef0),
    rbf = rbfdot(sigma = k$gamma)
  )
  classifies <- endsWith(problem$formulation, "svc")
  y <- if (classifies) factor(problem$y) else problem$y
  # Its default, scaled = TRUE, standardises the data, and that is another problem.
  options <- list(x = problem$X, y = y, type = TYPES[[problem$formulation]], kernel = kernel, scaled = FALSE, fit = FALSE)
  model <- do.call(ksvm, c(options, problem[intersect(names(problem), c("C", "nu", "epsilon"))]))
  beta <- numeric(nrow(problem$X))
  beta[unlist(alphaindex(model))] <- unlist(coef(model))
  values <- predict(model, problem$X, type = if (endsWith(problem$formulation, "svr")) "response" else "decision")
  list(coef = beta, bias = -b(model), values = as.vector(values))
}

say <- function(message) {
  writeLines(toJSON(message, auto_unbox = TRUE, digits = I(17)))
  flush(stdout())
}

declaration <- list(
  protocol = 1, name = "kernlab", versions = list(kernlab = as.character(packageVersion("kernlab"))),
  formulations = names(TYPES), precision = "float32-kernel"
)
say(c(declaration, if (bounded) list(biases = "penalised", bias_scale = 1)))
input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  say(tryCatch(solve_svm(fromJSON(line)), error = function(error) list(refused = conditionMessage(error))))
}
