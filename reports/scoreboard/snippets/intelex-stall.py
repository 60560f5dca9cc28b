import sklearn.svm
import sklearnex.svm

X = [[-1.0], [0.0], [1.0]]
for library in (sklearnex.svm, sklearn.svm):
    model = library.SVR(kernel="linear", C=9000, epsilon=0).fit(X, [0.0, 0.0, 1.0])
    print(library.__name__, model.predict(X).round(3))
