suppressMessages(library(kernlab))
for (kernel in c(vanilladot(), polydot(degree = 1, offset = 0))) {
  model <- ksvm(matrix(c(0, 1)), factor(c(1, -1)), type = "C-bsvc", kernel = kernel, C = 1, scaled = FALSE)
  cat(class(kernel), coef(model)[[1]], "\n") # should be 1 and -1
}
