data=$(mktemp --suffix .arff)
cat > "$data" <<END
@relation case
@attribute x0 real
@attribute x1 real
@attribute y {no,yes}
@data
0,0,no
0,-1,no
1,0,yes
0,-2,yes
END
java -cp /usr/share/java/weka.jar weka.classifiers.functions.SMO -N 2 -C 1 -t "$data" -no-cv | grep -A 4 'showing attribute weights' | tail -3  # the bias should be -1
rm "$data"
