import numpy as np
from sklearn.svm import SVC

X = np.array([[5], [0], [1]])
y = [-1, -1, 1]
weights = [0, 1, 1]
for kernel, rows in (("linear", X), ("precomputed", X @ X.T)):
    print(kernel, SVC(kernel=kernel, C=10).fit(rows, y, weights).decision_function(rows))
