// The test vectors against LIBSVM: g++ run.cpp -lsvm -o run && ./run vectors.json
#include <fstream>
#include <iostream>
#include <libsvm/svm.h>
#include <nlohmann/json.hpp>
using nlohmann::json;

std::vector<svm_node> nodes(const json &row) {
  std::vector<svm_node> result;
  for (double x : row) result.push_back({int(result.size()) + 1, x});
  result.push_back({-1, 0});
  return result;
}

int main(int, char **arguments) {
  std::map<std::string, int> types{{"c-svc", C_SVC}, {"nu-svc", NU_SVC}, {"one-class", ONE_CLASS}, {"epsilon-svr", EPSILON_SVR}, {"nu-svr", NU_SVR}};
  std::map<std::string, int> kernels{{"linear", LINEAR}, {"poly", POLY}, {"rbf", RBF}};
  svm_set_print_string_function([](const char *) {});
  const json file = json::parse(std::ifstream(arguments[1]));
  int run = 0, failed = 0;
  for (const json &test : file["cases"]) {
    const json &problem = test["problem"], &kernel = problem["kernel"];
    if (!test["needs"].empty() || !kernels.count(kernel["name"])) continue;
    std::vector<std::vector<svm_node>> rows;
    std::vector<svm_node *> X;
    for (const json &row : problem["X"]) X.push_back(rows.emplace_back(nodes(row)).data());
    auto y = problem.value("y", std::vector<double>(X.size(), 1));
    svm_problem data{int(X.size()), y.data(), X.data()};
    svm_parameter options{.svm_type = types[problem["formulation"]], .kernel_type = kernels[kernel["name"]],
        .degree = kernel.value("degree", 0), .gamma = kernel.value("gamma", 0.0), .coef0 = kernel.value("coef0", 0.0),
        .cache_size = 100, .eps = 1e-3, .C = problem.value("C", 1.0), .nu = problem.value("nu", 0.5),
        .p = problem.value("epsilon", 0.0), .shrinking = 1};
    svm_model *model = svm_train(&data, &options);
    bool ok = true;
    for (size_t i = 0; i < test["points"].size(); i++) {
      double f;
      svm_predict_values(model, nodes(test["points"][i]).data(), &f);
      if (model->label) f *= model->label[0];  // LIBSVM's f > 0 means its first label
      ok &= test["low"][i].get<double>() <= f && f <= test["high"][i].get<double>();
    }
    svm_free_and_destroy_model(&model);
    run++, failed += !ok;
    if (!ok) std::cout << "FAIL " << test["id"] << ", which catches " << test["catches"] << "\n";
  }
  std::cout << run - failed << " of " << run << " cases pass\n";
  return failed > 0;
}
