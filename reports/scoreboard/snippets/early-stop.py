from sklearn.svm import LinearSVC

X = [[1, 0], [0, -1], [1, -1]]
y = [1, -1, 1]
for seed in range(4):
    model = LinearSVC(C=10, loss="hinge", fit_intercept=False, tol=1e-10, random_state=seed).fit(X, y)
    print("seed", seed, "w =", model.coef_[0].round(6), "after", model.n_iter_, "passes")
