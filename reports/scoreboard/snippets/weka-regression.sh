data=$(mktemp --suffix .arff)
cat > "$data" <<END
@relation case
@attribute x0 real
@attribute y real
@data
1,0
1,0
1,1
END
java -cp /usr/share/java/weka.jar weka.classifiers.functions.SMOreg -N 2 -C 1 -t "$data" -no-cv -I "weka.classifiers.functions.supportVector.RegSMOImproved -V -L 0" | grep -A 2 ^weights  # the bias should be 0
rm "$data"
