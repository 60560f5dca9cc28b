# Fit, export and predict each case: Rscript fit_models.R EXPORTER, in the directory of data.csv.
source(commandArgs(TRUE)[1])
library(e1071)
suppressMessages(library(kernlab))
set.seed(1)
table <- read.csv("data.csv", stringsAsFactors = TRUE)
table$grade <- ordered(table$grade)
features <- table[c("body.mass", "length", "width")]
rare_weights <- c(yes = 3, no = 1)

cases <- list(
  e1071_binary = quote(svm(sick ~ body.mass + length + width, table)),
  e1071_multiclass = quote(svm(species ~ body.mass + length + width, table, cost = 5)),
  e1071_factors = quote(svm(species ~ colour + length + grade + tame + factor(legs), table)),
  e1071_weights = quote(svm(sick ~ length + width, table, class.weight = c(yes = 3, no = 1), tolerance = 1e-5)),
  e1071_logical = quote(svm(factor(tame) ~ length + width, table, kernel = "linear", scale = FALSE)),
  e1071_matrix = quote(svm(features, table$species, type = "nu-classification", nu = 0.3, kernel = "polynomial", coef0 = 1)),
  e1071_regression = quote(svm(price ~ length + width + colour, table)),
  e1071_nu_regression = quote(svm(price ~ length + width, table, type = "nu-regression", cost = 2)),
  e1071_one_class = quote(svm(features, nu = 0.33)),
  kernlab_binary = quote(ksvm(sick ~ body.mass + length + width, table)),
  kernlab_multiclass = quote(ksvm(species ~ colour + length + width, table, C = 5)),
  kernlab_weights = quote(ksvm(sick ~ length + width, table, class.weights = rare_weights, tol = 1e-5)),
  kernlab_matrix = quote(ksvm(as.matrix(features), table$species, type = "nu-svc", kernel = "laplacedot")),
  kernlab_regression = quote(ksvm(price ~ length + width + colour, table)),
  kernlab_nu_regression = quote(ksvm(price ~ length + width, table, type = "nu-svr", C = 2)),
  kernlab_one_class = quote(ksvm(as.matrix(features), nu = 0.33)),
  e1071_loose = quote(svm(sick ~ length + width, table, cost = 10, tolerance = 1.5)),
  kernlab_unknown_weights = quote(ksvm(sick ~ length + width, table, class.weights = rare_weights)),
  e1071_transformed = quote(svm(sick ~ log(body.mass), table)),
  e1071_inverse = quote(svm(sick ~ length + width, table, class.weights = "inverse")),
  kernlab_crammer_singer = quote(ksvm(species ~ length + width, table, type = "spoc-svc"))
)
for (name in names(cases)) {
  model <- eval(cases[[name]])
  export <- if (startsWith(name, "e1071")) export_e1071 else export_kernlab
  tryCatch(
    do.call(export, c(list(model, paste0(name, ".json"), table), if (name == "kernlab_weights") list(rare_weights))),
    error = function(error) writeLines(conditionMessage(error), paste0(name, ".error"))
  )
  rows <- if (grepl("matrix|one_class", name)) as.matrix(features) else table
  writeLines(as.character(predict(model, rows)), paste0(name, ".predictions"))
}
saveRDS(model, "model.rds")
saveRDS(model, "ascii.rds", ascii = TRUE)
save(model, file = "model.RData", compress = "xz")
