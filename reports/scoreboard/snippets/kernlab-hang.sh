timeout 20 Rscript -e 'X <- cbind(c(3, 1, -2, -3, 1, -1, 0, -2), c(-1, -3, -3, -3, -2, 3, -1, 0))
y <- factor(c(1, 1, -1, -1, 1, 1, -1, -1))
kernlab::ksvm(X, y, type = "C-bsvc", kernel = kernlab::vanilladot(), C = 100, scaled = FALSE)'
echo "status $?"  # 124 means that it was still running
