from sklearn.svm import NuSVC

X = [[0], [1], [2], [4]]
y = [-1, -1, 1, 1]
print("class_weight: ", NuSVC(nu=0.5, kernel="linear", class_weight={-1: 2}).fit(X, y).coef_[0])
print("no weights:   ", NuSVC(nu=0.5, kernel="linear").fit(X, y).coef_[0])
print("sample_weight:", NuSVC(nu=0.5, kernel="linear").fit(X, y, [2, 2, 1, 1]).coef_[0].round(3))
