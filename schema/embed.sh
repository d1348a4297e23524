#!/bin/sh
# embed.sh NAME FILE...: prints C that defines NAME as the files' texts, in an array that ends in 0.
set -eu
printf 'const char *const %s[] = {\n' "$1"
shift
for file; do
    sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$file"
    echo ,
done
echo '0};'
