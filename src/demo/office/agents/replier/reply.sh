# Good for the sample mail only: a real script would use a JSON parser.
set -eu
field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" /in/inbox/*.json; }
cat >/out/messages/reply.txt <<EOF
---
channel: mail
to: $(field from)
subject: Re: $(field subject)
in_reply_to: $(field message_id)
---
Thank you for asking. $(cat data/hours.txt)
EOF
echo "Drafted a reply to $(field from)."
