from sklearn.svm import SVC

X = [[5], [0], [1]]
model = SVC(kernel="linear", C=10).fit(X, [-1, -1, 1], sample_weight=[0, 1, 1])
print(
    "X[support_]:", [X[row] for row in model.support_], "support_vectors_:", model.support_vectors_.tolist()
)
