// The test vectors against LIBSVM's Java port: java -cp libsvm.jar:gson.jar Run.java vectors.json
import com.google.gson.Gson;
import java.util.*;
import libsvm.*;

public class Run {
  static class Kernel { String name; double gamma, coef0; int degree; }
  static class Problem { String formulation; Object C; double nu, epsilon; Kernel kernel; double[][] X; double[] y; }
  static class Case { String id, catches; String[] needs; Problem problem; double[][] points; double[] low, high; }
  static class Vectors { Case[] cases; }

  static svm_node[] nodes(double[] row) {
    svm_node[] nodes = new svm_node[row.length];
    for (int j = 0; j < row.length; j++) { nodes[j] = new svm_node(); nodes[j].index = j + 1; nodes[j].value = row[j]; }
    return nodes;
  }

  public static void main(String[] arguments) throws Exception {
    svm.svm_set_print_string_function(text -> {});
    int run = 0, failed = 0;
    for (Case test : new Gson().fromJson(new java.io.FileReader(arguments[0]), Vectors.class).cases) {
      Problem problem = test.problem;
      var options = new svm_parameter();
      options.svm_type = List.of("c-svc", "nu-svc", "one-class", "epsilon-svr", "nu-svr").indexOf(problem.formulation);
      options.kernel_type = List.of("linear", "poly", "rbf").indexOf(problem.kernel.name);
      if (test.needs.length > 0 || options.kernel_type < 0) continue;
      options.gamma = problem.kernel.gamma; options.coef0 = problem.kernel.coef0; options.degree = problem.kernel.degree;
      options.C = problem.C == null ? 1 : (double) problem.C; options.nu = problem.nu; options.p = problem.epsilon;
      options.eps = 1e-3; options.cache_size = 100; options.shrinking = 1;
      var data = new svm_problem();
      data.l = problem.X.length;
      data.x = Arrays.stream(problem.X).map(Run::nodes).toArray(svm_node[][]::new);
      data.y = problem.y == null ? new double[data.l] : problem.y;
      svm_model model = svm.svm_train(data, options);
      boolean ok = true;
      for (int i = 0; i < test.points.length; i++) {
        double[] f = new double[1];
        svm.svm_predict_values(model, nodes(test.points[i]), f);
        if (model.label != null) f[0] *= model.label[0]; // LIBSVM's f > 0 means its first label
        ok &= test.low[i] <= f[0] && f[0] <= test.high[i];
      }
      run++;
      if (!ok) { failed++; System.out.println("FAIL " + test.id + ", which catches " + test.catches); }
    }
    System.out.println(run - failed + " of " + run + " cases pass");
    System.exit(failed > 0 ? 1 : 0);
  }
}
