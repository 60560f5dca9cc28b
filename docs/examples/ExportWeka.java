// Write a saved SMO or SMOreg of Weka 3.6 as JSON, for: svmqp verify data.arff model.json
// java -cp /usr/share/java/weka.jar:/usr/share/java/gson.jar ExportWeka.java smo.model model.json
// Loading a Weka model can run code, so export only a file that you trust.
import com.google.gson.GsonBuilder;
import java.nio.file.*;
import java.util.*;
import weka.classifiers.functions.*;
import weka.classifiers.functions.supportVector.*;
import weka.core.*;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Normalize;

public class ExportWeka {
  public static void main(String[] arguments) throws Exception {
    writeModel(SerializationHelper.read(arguments[0]), arguments[1]);
  }

  public static void writeModel(Object model, String path) throws Exception {
    Map<String, Object> export = new LinkedHashMap<>(Map.of("tool", "Weka", "precision", "float64"));
    if (model instanceof SMO smo) describeClassifier(smo, export);
    else if (model instanceof SMOreg regressor) describeRegressor(regressor, export);
    else throw new IllegalArgumentException("expected SMO or SMOreg, not " + model.getClass().getName());
    Filter imputer = getField(model, "m_Missing");
    if (imputer == null) throw new IllegalArgumentException("the model is not built, or was built with -no-checks");
    describeColumns(imputer.getOutputFormat(), export);
    describeScaling(getField(model, "m_Filter"), export);
    Files.writeString(Path.of(path), new GsonBuilder().serializeSpecialFloatingPointValues().create().toJson(export));
  }

  static void describeClassifier(SMO smo, Map<String, Object> export) throws Exception {
    if (smo.getBuildLogisticModels()) throw new IllegalArgumentException("with -M the labels come from a calibrator; fit without it");
    String[] names = smo.classAttributeNames();
    Object[][] machines = getField(smo, "m_classifiers");
    Set<String> classes = new LinkedHashSet<>();
    List<Object> functions = new ArrayList<>();
    for (int i = 0; i < names.length; i++) {
      for (int j = i + 1; j < names.length; j++) {
        Object machine = machines[i][j];
        Instances rows = getField(machine, "m_data");
        if (rows == null) continue; // one of the two classes has no training rows
        double[] coef = getField(machine, "m_alpha"), signs = getField(machine, "m_class");
        double[] w = new double[rows.numAttributes()];
        if (coef == null) {
          double[] weights = getField(machine, "m_sparseWeights");
          int[] indices = getField(machine, "m_sparseIndices");
          for (int k = 0; k < indices.length; k++) w[indices[k]] = weights[k];
        } else {
          coef = coef.clone();
          for (int k = 0; k < coef.length; k++) coef[k] *= signs[k];
        }
        Map<String, Object> function = describeFunction(rows, coef, w, getField(machine, "m_b"));
        function.putAll(Map.of("negative", names[i], "positive", names[j]));
        functions.add(function);
        classes.addAll(List.of(names[i], names[j]));
      }
    }
    // Weka stops when the two thresholds are 2 tol apart, and LIBSVM when they are tol apart.
    export.putAll(Map.of("formulation", "c-svc", "C", smo.getC(), "tol", 2 * smo.getToleranceParameter(),
        "kernel", describeKernel(smo.getKernel()), "classes", classes, "class_weight", Map.of(), "functions", functions));
  }

  static void describeRegressor(SMOreg regressor, Map<String, Object> export) throws Exception {
    RegOptimizer optimizer = regressor.getRegOptimizer();
    double[] coef = optimizer.m_alpha == null ? null : optimizer.m_alpha.clone();
    for (int k = 0; coef != null && k < coef.length; k++) coef[k] -= optimizer.m_alphaStar[k];
    var function = describeFunction(getField(optimizer, "m_data"), coef, getField(optimizer, "m_weights"), getField(optimizer, "m_b"));
    if (optimizer instanceof RegSMOImproved improved) export.put("tol", 2 * improved.getTolerance());
    export.putAll(Map.of("formulation", "epsilon-svr", "C", regressor.getC(), "epsilon", optimizer.getEpsilonParameter(),
        "kernel", describeKernel(regressor.getKernel()), "functions", List.of(function),
        "y_center", getField(regressor, "m_x0"), "y_scale", getField(regressor, "m_x1")));
  }

  /** A linear model keeps only w, and its coef is null. */
  static Map<String, Object> describeFunction(Instances rows, double[] coef, double[] w, double threshold) {
    if (coef == null) return new HashMap<>(Map.of("w", dropTarget(w, rows), "intercept", -threshold));
    List<Object> vectors = new ArrayList<>(), nonzeroCoef = new ArrayList<>();
    for (int k = 0; k < coef.length; k++) {
      if (coef[k] == 0) continue;
      vectors.add(dropTarget(rows.instance(k).toDoubleArray(), rows));
      nonzeroCoef.add(coef[k]);
    }
    return new HashMap<>(Map.of("support_vectors", vectors, "dual_coef", nonzeroCoef, "intercept", -threshold));
  }

  static Map<String, Object> describeKernel(Kernel kernel) {
    if (kernel instanceof RBFKernel rbf) return Map.of("name", "rbf", "gamma", rbf.getGamma());
    if (kernel.getClass() != PolyKernel.class) throw new IllegalArgumentException("svmqp has no kernel for " + kernel.getClass().getName());
    PolyKernel poly = (PolyKernel) kernel;
    if (poly.getExponent() == 1) return Map.of("name", "linear");
    return Map.of("name", "poly", "gamma", 1, "coef0", poly.getUseLowerOrder() ? 1 : 0, "degree", poly.getExponent());
  }

  /** NominalToBinary makes one feature of an attribute with two values, and otherwise one for each value. */
  static void describeColumns(Instances header, Map<String, Object> export) {
    List<Object> features = new ArrayList<>();
    for (int j = 0; j < header.numAttributes(); j++) {
      Attribute attribute = header.attribute(j);
      if (j == header.classIndex()) continue;
      if (!attribute.isNominal()) features.add(attribute.name());
      int levelCount = attribute.numValues();
      for (int level = levelCount == 2 ? 1 : 0; level < levelCount; level++) {
        Map<String, Integer> levels = new LinkedHashMap<>();
        for (int k = 0; k < levelCount; k++) levels.put(attribute.value(k), k == level ? 1 : 0);
        features.add(Map.of("column", attribute.name(), "levels", levels));
      }
    }
    export.putAll(Map.of("features", features, "target", header.classAttribute().name()));
  }

  static void describeScaling(Filter filter, Map<String, Object> export) throws Exception {
    if (filter == null) return;
    boolean normalizes = filter instanceof Normalize;
    double[] center = getField(filter, normalizes ? "m_MinArray" : "m_Means");
    double[] scale = ExportWeka.<double[]>getField(filter, normalizes ? "m_MaxArray" : "m_StdDevs").clone();
    for (int j = 0; j < scale.length; j++) {
      if (normalizes) scale[j] -= center[j]; // Normalize sets a constant column to 0, as a scale of 0 does
      else if (scale[j] == 0) scale[j] = 1;
    }
    Instances header = filter.getOutputFormat();
    export.putAll(Map.of("x_center", dropTarget(center, header), "x_scale", dropTarget(scale, header)));
  }

  static double[] dropTarget(double[] row, Instances header) {
    return java.util.stream.IntStream.range(0, row.length).filter(j -> j != header.classIndex()).mapToDouble(j -> row[j]).toArray();
  }

  /** Weka has no getters for most of a fitted model. */
  @SuppressWarnings("unchecked")
  static <T> T getField(Object owner, String name) throws Exception {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (var field : type.getDeclaredFields()) {
        if (!field.getName().equals(name)) continue;
        field.setAccessible(true);
        return (T) field.get(owner);
      }
    }
    throw new NoSuchFieldException(name);
  }
}
