from sklearnex.svm import SVC

X = [[1.0], [0.0]]
model = SVC(kernel="poly", gamma=0.5, coef0=1, degree=2).fit(X, [-1, 1])
print("row 0 among two:", model.decision_function(X)[0], "alone:", model.decision_function(X[:1])[0])
