# R's e1071 behind the protocol, with new points and several classes: svmqp test --command "Rscript e1071.R"
library(jsonlite)
library(e1071)
TYPES <- c(
  "c-svc" = "C-classification", "nu-svc" = "nu-classification", "one-class" = "one-classification",
  "epsilon-svr" = "eps-regression", "nu-svr" = "nu-regression"
)
KERNELS <- c(linear = "linear", poly = "polynomial", rbf = "radial")

solve_svm <- function(problem) {
  classifies <- endsWith(problem$formulation, "svc")
  y <- if (classifies) factor(problem$y) else problem$y
  # Its default, scale = TRUE, standardises the data, and that is another problem.
  options <- list(x = problem$X, y = y, type = TYPES[[problem$formulation]], kernel = KERNELS[[problem$kernel$name]], scale = FALSE, fitted = FALSE)
  options$cost <- problem$C
  model <- do.call(svm, c(options, problem[intersect(names(problem), c("nu", "epsilon"))], problem$kernel[-1]))
  labels <- function(X) if (!is.null(X)) as.numeric(as.character(predict(model, X)))
  if (!is.null(problem$classes)) {
    return(list(labels = labels(problem$X), point_labels = labels(problem$points)))
  }
  sign <- if (classifies) problem$y[1] else 1 # its f > 0 means the first row's class
  reply <- list(support_vectors = unname(model$SV), coef = sign * as.vector(model$coefs), bias = -sign * model$rho)
  if (!is.null(problem$points)) {
    predicted <- predict(model, problem$points, decision.values = TRUE)
    reply$point_values <- sign * as.vector(attr(predicted, "decision.values"))
  }
  reply
}

say <- function(message) {
  writeLines(toJSON(Filter(Negate(is.null), message), auto_unbox = TRUE, digits = I(17)))
  flush(stdout())
}

say(list(
  protocol = 1, name = "e1071", versions = list(e1071 = as.character(packageVersion("e1071"))),
  formulations = names(TYPES), features = c("points", "multiclass"), precision = "float32-kernel"
))
input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  say(tryCatch(solve_svm(fromJSON(line)), error = function(error) list(refused = conditionMessage(error))))
}
