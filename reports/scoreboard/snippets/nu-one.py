from libsvm.svmutil import svm_train

model = svm_train([1, 1], [[1], [2]], "-s 2 -t 0 -n 1 -q")
print("rho =", model.rho[0], "where any value from 6 up is right")
