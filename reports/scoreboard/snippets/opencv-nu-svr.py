import cv2
import numpy as np

svm = cv2.ml.SVM_create()
svm.setType(cv2.ml.SVM_NU_SVR)
svm.setKernel(cv2.ml.SVM_LINEAR)
svm.setC(10)
svm.setNu(0.5)
X = np.float32([[0], [1], [2], [3]])
svm.train(X, cv2.ml.ROW_SAMPLE, np.float32([0, 10, 20, 30]))
print(svm.predict(X)[1].ravel(), "where the optimum gives [0 10 20 30]")
