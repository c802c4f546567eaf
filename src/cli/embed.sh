#!/bin/sh
# Prints the C source that carries the named files inside the binary. See embedded.h.
set -eu

echo '#include "cli/embedded.h"'
number=0
for file in "$@"; do
	echo "static const unsigned char file$((number += 1))[] = {"
	od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
	echo '0 };'
done
echo 'const Embedded embedded_files[] = {'
number=0
for file in "$@"; do
	mode=0644
	[ "$(head -c 2 "$file")" != '#!' ] || mode=0755
	echo "{ \"$file\", (const char *)file$((number += 1)), $mode },"
done
echo '{ 0 } };'
