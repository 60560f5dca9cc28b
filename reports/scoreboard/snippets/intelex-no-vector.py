from sklearnex.svm import SVR

model = SVR(kernel="linear", epsilon=5).fit([[0.0], [1.0]], [0.0, 1.0])
try:
    print(model.predict([[0.0]]))
except Exception as error:
    print("predict raises", type(error).__name__)
