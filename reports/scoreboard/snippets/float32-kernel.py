from sklearn.svm import SVC

X = [[10000], [10001]]
model = SVC(kernel="linear", C=10).fit(X, [-1, 1])
print(model.decision_function(X), "where the optimum gives [-1 1]")
