import cv2
import numpy as np

svm = cv2.ml.SVM_create()
svm.setType(cv2.ml.SVM_EPS_SVR)
svm.setKernel(cv2.ml.SVM_LINEAR)
svm.setP(5)
try:
    svm.train(np.float32([[0], [1]]), cv2.ml.ROW_SAMPLE, np.float32([0, 1]))
except cv2.error as error:
    print("train fails its assertion", error.err)
