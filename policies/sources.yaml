# Replace `unset` with the mail to answer. Reeve only reads it.
#   {kind: maildir, path: ~/Maildir}
inbox: unset
