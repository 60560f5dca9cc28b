from sklearn.svm import SVC

X = [[0], [1], [2]]
y = [0, 1, 2]
model = SVC(kernel="linear", C=10).fit(X, y, sample_weight=[0, 1, 1])
print("rows 1 and 2 get", model.predict(X[1:]), "and should get [1 2]")
