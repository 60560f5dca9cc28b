// Weka 3.6's SMO and SMOreg behind the protocol. It replies with decision values only.
// svmqp test --command "java -cp /usr/share/java/weka.jar:/usr/share/java/gson.jar Weka.java"
import com.google.gson.GsonBuilder;
import java.util.*;
import weka.classifiers.functions.*;
import weka.core.*;

public class Weka extends SMO {
  static class Kernel { String name; double gamma; }
  static class Problem { String formulation; double C, epsilon; Kernel kernel; double[][] X; double[] y; }

  static double[] solve(Problem problem) throws Exception {
    boolean classifies = problem.formulation.equals("c-svc");
    int n = problem.X.length, d = problem.X[0].length;
    FastVector columns = new FastVector(), classes = new FastVector();
    for (int j = 0; j < d; j++) columns.addElement(new Attribute("x" + j));
    for (String label : List.of("-1", "1")) classes.addElement(label);
    columns.addElement(classifies ? new Attribute("y", classes) : new Attribute("y"));
    Instances data = new Instances("problem", columns, n);
    data.setClassIndex(d);
    for (int i = 0; i < n; i++) {
      double[] row = Arrays.copyOf(problem.X[i], d + 1);
      row[d] = classifies ? (problem.y[i] + 1) / 2 : problem.y[i];
      data.add(new Instance(1, row));
    }
    String parts = "weka.classifiers.functions.supportVector.";
    String kernel = problem.kernel.name.equals("rbf") ? "RBFKernel -G " + problem.kernel.gamma : "PolyKernel -E 1";
    // -N 2 turns its scaling of the data off, which would make another problem.
    String options = "-N 2 -C " + problem.C + " -K \"" + parts + kernel + "\"";
    if (!classifies) options += " -I \"" + parts + "RegSMOImproved -V -L " + problem.epsilon + "\"";
    var model = classifies ? new Weka() : new SMOreg();
    model.setOptions(Utils.splitOptions(options));
    model.buildClassifier(data);
    double[] f = new double[n];
    for (int i = 0; i < n; i++) {
      Instance row = data.instance(i);
      f[i] = model instanceof Weka smo ? smo.m_classifiers[0][1].SVMOutput(-1, row) : model.classifyInstance(row);
    }
    return f;
  }

  public static void main(String[] arguments) {
    var json = new GsonBuilder().serializeSpecialFloatingPointValues().create();
    System.out.println(json.toJson(Map.of(
        "protocol", 1, "name", "Weka", "versions", Map.of("Weka", Version.VERSION),
        "formulations", List.of("c-svc", "epsilon-svr"), "kernels", List.of("linear", "rbf"))));
    for (Scanner input = new Scanner(System.in); input.hasNextLine(); ) {
      try {
        System.out.println(json.toJson(Map.of("values", solve(json.fromJson(input.nextLine(), Problem.class)))));
      } catch (Exception error) {
        System.out.println(json.toJson(Map.of("refused", error.toString())));
      }
    }
  }
}
