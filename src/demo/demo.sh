# Run by `reeve demo`, with HOME a temporary folder. Arguments: a model's URL and name, if any.
set -eu

say() { printf '\n# %s\n' "$*"; }
show() { printf '\n$ %s\n' "$*"; }
type_in() { show "$*"; eval "$*"; }
proposal_of() { git for-each-ref --format='%(refname:short)' "refs/heads/proposal/$1"; }

git config --global user.name "Sample Owner"
git config --global user.email owner@example.test
mkdir -p inbox/new inbox/cur
cp sample/mail/* inbox/new/

if [ $# -eq 0 ]; then
	echo "# A temporary office with sample data. Its agents are scripts: no model is called."
	echo "# To draft with a real one: reeve demo --model URL [NAME]"
else
	echo "# A temporary office with sample data. The model at $1 drafts the reply;"
	echo "# the other agents are scripts."
fi
type_in reeve init --empty office
cd office
cp -R ../sample/office/. .
if [ $# -gt 0 ]; then
	printf 'default:\n  api: openai\n  url: "%s"\n  model: "%s"\n' "$1" "${2:-default}" >policies/models.yaml
	sed -i -e '/^run:/d' -e '/^reads:/d' agents/replier.md
fi
say "Three agents and their data are copied in. Rules count once they are committed."
type_in "reeve check && git add -A && git commit -qm 'Hire three agents'"

say "The auditor compares the board with the releases, in a sandbox."
type_in reeve run auditor
say "The replier reads one mail, and drafts an answer."
type_in reeve run replier
audit=$(proposal_of auditor) reply=$(proposal_of replier)
[ -n "$reply" ] || { echo "No reply was drafted." >&2; exit 1; }
say "Nothing has changed, and nothing has left. Each proposal is a branch."
type_in reeve proposals
type_in reeve show "${reply##*/}"

say "Merging approves."
type_in git merge -q "$reply"
say "Deleting the branch refuses, and the same finding does not come back."
type_in git branch -D "$audit"
type_in reeve run auditor

say "The sender has no model. It takes approved items, and only while it is armed."
type_in reeve arm sender
type_in reeve send
type_in 'cat ~/sent/new/*'

say "An execute component runs only while its switch exists."
type_in reeve arm backup
show 'reeve run backup &'
reeve run backup 2>../stopped &
running=$!
until ls "$HOME"/.local/state/reeve/*/work/backup/scratch/started >/dev/null 2>&1; do
	kill -0 $running
	sleep 0.05
done
say "It would go on for a minute. No commit is needed to stop it, and its edit is dropped."
type_in git rm -q arm/backup
wait $running || cat ../stopped
grep -q disarmed ../stopped

type_in reeve log
say "For an office of your own: reeve init DIR"
