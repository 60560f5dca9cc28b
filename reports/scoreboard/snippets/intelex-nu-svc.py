import sklearn.svm
import sklearnex.svm

for library in (sklearnex.svm, sklearn.svm):
    model = library.NuSVC(nu=0.5, gamma=0.25).fit([[0.0], [1.0], [2.0]], [-1, -1, 1])
    print(library.__name__, model.decision_function([[0.0], [1.0], [2.0]]).round(3))
