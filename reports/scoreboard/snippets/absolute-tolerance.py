from sklearn.svm import OneClassSVM

for tol in (1e-3, 1e-9):
    model = OneClassSVM(nu=0.001, gamma=1, tol=tol).fit([[0], [0.1], [0.2]])
    print("tol", tol, "gives", model.dual_coef_[0].round(5), "on rows", model.support_)
