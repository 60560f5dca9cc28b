data=$(mktemp --suffix .arff)
cat > "$data" <<END
@relation case
@attribute x0 real
@attribute x1 real
@attribute y {no,yes}
@data
-1.1,-0.1,yes
0.8,0.7,yes
0,0.3,no
-0.1,0.9,no
0.3,-0.1,no
END
java -cp /usr/share/java/weka.jar weka.classifiers.functions.SMO -N 2 -C 16 -t "$data" -no-cv | grep -A 4 'showing attribute weights' | tail -3  # the optimum is -1.4286 * x0 - 0.5714 * x1 - 0.6286
rm "$data"
