import cv2
import numpy as np

svm = cv2.ml.SVM_create()
svm.setType(cv2.ml.SVM_ONE_CLASS)
svm.setKernel(cv2.ml.SVM_RBF)
svm.setGamma(1)
svm.setNu(0.3)
svm.train(np.float32([[0], [1]]), cv2.ml.ROW_SAMPLE, np.int32([1, 1]))
print(svm.getDecisionFunction(0)[1].ravel().round(3), "where symmetry demands [0.3 0.3]")
