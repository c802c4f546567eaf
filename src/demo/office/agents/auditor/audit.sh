# Reopens each card that is done on the board but in no release.
set -eu
awk -F, -v OFS=, -v board=/scratch/board.csv '
	NR == FNR { released[$2]; next }
	FNR > 1 && $3 == "done" && !($1 in released) {
		print $1 " (" $2 ") is done on the board, but no release has it."
		$3 = "doing"
	}
	{ print > board }
	END {
		print "Checked " FNR - 1 " cards."
		print "{\"cards_checked\": " FNR - 1 "}" > "/out/metrics.json"
	}' data/releases.csv data/board.csv
cp /scratch/board.csv data/board.csv
