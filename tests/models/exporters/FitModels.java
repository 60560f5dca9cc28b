// Fit, save, export and predict each case, in the directory of data.csv. The test inserts this class into the exporter.
class FitModels {
  static final String KERNELS = "weka.classifiers.functions.supportVector.";

  public static void main(String[] arguments) throws Exception {
    runCase("weka_binary", new SMO(), "", "sick", "body mass", "length", "width");
    runCase("weka_multiclass", new SMO(), "", "species", "length", "width", "colour", "tame");
    runCase("weka_rbf", new SMO(), "-C 5 -N 1 -K \"" + KERNELS + "RBFKernel -G 0.3\"", "species", "length", "width", "constant");
    runCase("weka_poly", new SMO(), "-W 4 -K \"" + KERNELS + "PolyKernel -E 2 -L\"", "sick", "length", "width", "constant");
    // The same problem. With this seed Weka stops although a row violates its KKT condition by 0.08.
    runCase("weka_early_stop", new SMO(), "-W 1 -K \"" + KERNELS + "PolyKernel -E 2 -L\"", "sick", "length", "width", "constant");
    runCase("weka_regression", new SMOreg(), "", "price", "length", "width", "colour");
    runCase("weka_rbf_regression", new SMOreg(), "-N 1 -K \"" + KERNELS + "RBFKernel -G 0.3\"", "price", "length", "width");
    runCase("weka_puk", new SMO(), "-K " + KERNELS + "Puk", "sick", "length", "width");
  }

  static void runCase(String name, weka.classifiers.Classifier model, String options, String... columns) throws Exception {
    Instances data = weka.core.converters.ConverterUtils.DataSource.read("data.csv");
    for (int j = data.numAttributes() - 1; j >= 0; j--) {
      if (!List.of(columns).contains(data.attribute(j).name())) data.deleteAttributeAt(j);
    }
    data.setClass(data.attribute(columns[0]));
    model.setOptions(Utils.splitOptions(options));
    model.buildClassifier(data);
    SerializationHelper.write(name + ".model", model);
    try {
      ExportWeka.main(new String[] {name + ".model", name + ".json"});
    } catch (IllegalArgumentException error) {
      Files.writeString(Path.of(name + ".error"), error.getMessage());
    }
    List<String> predictions = new ArrayList<>();
    for (int i = 0; i < data.numInstances(); i++) {
      double prediction = model.classifyInstance(data.instance(i));
      predictions.add(data.classAttribute().isNominal() ? data.classAttribute().value((int) prediction) : String.valueOf(prediction));
    }
    Files.write(Path.of(name + ".predictions"), predictions);
  }
}

