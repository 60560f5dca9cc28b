from scipy.sparse import csr_matrix
from sklearnex.svm import SVC

model = SVC(kernel="linear").fit(csr_matrix([[0.0, 0.0], [1.0, 0.0]]), [-1, 1])
print("support_vectors_ has shape", model.support_vectors_.shape, "for 2 features")
try:
    print(model.predict(csr_matrix([[0.0, 0.0]])))
except MemoryError as error:
    print("predict raises", repr(error))
