# Write a fitted model of e1071 or kernlab as JSON, for: svmqp verify data.csv model.json
#   source("export.R"); export_e1071(svm(Species ~ ., iris), "model.json")
# Give `data`, the training data frame, if a feature is a factor: neither model stores its levels.
# Nor do they store class weights and tolerance, so give those unless the model's call has them as constants.

export_e1071 <- function(model, path, data = NULL, class_weights = get_argument(model$call, "class.weights"),
                         tol = get_argument(model$call, "tolerance")) {
  formulation <- c("c-svc", "nu-svc", "one-class", "epsilon-svr", "nu-svr")[model$type + 1]
  if (model$tot.nSV == 0) stop("the model has no support vectors")
  vectors <- if (model$sparse) SparseM::as.matrix(model$SV) else model$SV
  export <- list(
    tool = "e1071", formulation = formulation, kernel = c("linear", "poly", "rbf", "sigmoid")[model$kernel + 1],
    gamma = model$gamma, coef0 = model$coef0, degree = model$degree, C = model$cost, nu = model$nu,
    epsilon = model$epsilon, tol = tol, support_vectors = vectors, dual_coef = t(model$coefs), intercept = -model$rho
  )
  if (endsWith(formulation, "svc")) {
    classes <- model$levels[model$labels]
    # f > 0 means the first class of a pair, but in an export of two classes it means the second.
    export$classes <- if (length(classes) == 2) rev(classes) else classes
    export$n_support <- model$nSV
    export$class_weight <- describe_class_weights(class_weights, classes)
  }
  columns <- describe_columns(model$terms, colnames(vectors), data)
  write_export(c(export, columns, describe_scaling(model$scaled, model$x.scale, model$y.scale)), path)
}

export_kernlab <- function(model, path, data = NULL, class_weights = get_argument(model@kcall, "class.weights"),
                           tol = get_argument(model@kcall, "tol"), C = get_argument(model@kcall, "C")) {
  formulation <- switch(model@type, "C-svc" = , "C-bsvc" = "c-svc", "nu-svc" = "nu-svc", "one-svc" = "one-class",
    "eps-svr" = , "eps-bsvr" = "epsilon-svr", "nu-svr" = "nu-svr", stop("svmqp cannot verify the type ", model@type))
  kpar <- model@kernelf@kpar
  kernel <- switch(class(model@kernelf)[1],
    vanillakernel = list(name = "linear"),
    rbfkernel = list(name = "rbf", gamma = kpar$sigma),
    laplacekernel = list(name = "laplacian", gamma = kpar$sigma, norm = 2),
    polykernel = list(name = "poly", gamma = kpar$scale, coef0 = kpar$offset, degree = kpar$degree),
    tanhkernel = list(name = "sigmoid", gamma = kpar$scale, coef0 = kpar$offset),
    stop("svmqp has no kernel for ", class(model@kernelf)[1])
  )
  export <- c(list(tool = "kernlab", formulation = formulation, kernel = kernel, tol = tol), model@param)
  if (formulation == "nu-svr") export$C <- if (is.null(C)) 1 else C # the only type that does not store C
  if (model@type %in% c("C-bsvc", "eps-bsvr")) export$intercept_scaling <- 1 # these penalise the bias
  describe_function <- function(vectors, coef, b) list(support_vectors = vectors, dual_coef = I(coef), intercept = -b)
  if (endsWith(formulation, "svc")) {
    export$classes <- as.character(model@lev[seq_len(model@nclass)])
    export$class_weight <- describe_class_weights(class_weights, export$classes)
    pairs <- combn(export$classes, 2)
    export$functions <- lapply(seq_len(ncol(pairs)), function(p) {
      c(negative = pairs[1, p], positive = pairs[2, p], describe_function(model@xmatrix[[p]], model@coef[[p]], model@b[p]))
    })
  } else {
    export$functions <- list(describe_function(model@xmatrix, model@coef, model@b))
  }
  columns <- describe_columns(model@terms, colnames(export$functions[[1]]$support_vectors), data)
  scaling <- model@scaling
  write_export(c(export, columns, describe_scaling(scaling$scaled, scaling$x.scale, scaling$y.scale)), path)
}

# The constant in a call for the argument `name`, which may be abbreviated. A variable may have changed since the fit.
get_argument <- function(call, name) {
  index <- which(!is.na(pmatch(names(call), name, duplicates.ok = TRUE)))
  if (length(index) == 0) return(NULL)
  if (length(all.vars(call[[index[1]]]))) stop("the model does not store ", name, "; give its value to the exporter")
  eval(call[[index[1]]], baseenv())
}

describe_class_weights <- function(class_weights, classes) {
  if (is.character(class_weights)) stop("give class_weights as numbers, such as 1 / table(y) for \"inverse\"")
  if (is.null(class_weights)) setNames(list(), character()) else as.list(class_weights[names(class_weights) %in% classes])
}

# The target, and for each feature its column. A feature that encodes a factor has a number for each level.
describe_columns <- function(terms, feature_names, data) {
  has_names <- !is.null(feature_names) && !identical(feature_names, paste0("X", seq_along(feature_names)))
  if (is.null(terms)) return(if (has_names) list(features = I(feature_names)))
  variables <- c(lapply(labels(terms), str2lang), if (attr(terms, "response")) terms[[2]])
  is_factor_call <- function(v) is.call(v) && length(v) == 2 && deparse(v[[1]]) %in% c("factor", "as.factor")
  variables <- lapply(variables, function(v) if (is_factor_call(v)) v[[2]] else v)
  if (!all(sapply(variables, is.name))) stop("the formula computes a variable; add it to the data as a column, and fit again")
  columns <- sapply(variables, as.character)
  target <- if (attr(terms, "response")) columns[length(columns)]
  is_numeric <- attr(terms, "dataClasses")[apply(attr(terms, "factors") > 0, 2, which)] == "numeric"
  if (all(is_numeric)) return(list(features = I(columns[seq_along(is_numeric)]), target = target))
  if (is.null(data)) stop("a feature is a factor, so give the training data frame as `data`")
  frame <- model.frame(terms, data)
  design <- model.matrix(terms, frame)
  if (!identical(feature_names, make.names(colnames(design), unique = TRUE))) stop("`data` has other factor levels than the training data")
  features <- lapply(seq_len(ncol(design)), function(j) {
    term <- attr(design, "assign")[j]
    values <- frame[[which(attr(terms, "factors")[, term] > 0)]]
    if (is.numeric(values)) columns[term] else list(column = columns[term], levels = lapply(split(unname(design[, j]), values, drop = TRUE), `[`, 1))
  })
  list(features = features, target = target)
}

describe_scaling <- function(is_scaled, x_scale, y_scale) {
  if (!any(is_scaled)) return(NULL)
  list(
    x_center = replace(rep(0, length(is_scaled)), is_scaled, x_scale$`scaled:center`),
    x_scale = replace(rep(1, length(is_scaled)), is_scaled, x_scale$`scaled:scale`),
    y_center = y_scale$`scaled:center`, y_scale = y_scale$`scaled:scale`
  )
}

write_export <- function(export, path) {
  jsonlite::write_json(Filter(Negate(is.null), export), path, auto_unbox = TRUE, digits = I(17))
}
