# Approved mail goes into this folder, which needs no account. To really send it:
#   {kind: smtp, url: "smtp://mail.example.test:587", from: me@example.test,
#    user: me, password: mail-password}
mail: {kind: maildir, path: ~/.local/share/reeve/sent}

# A way for alarms to reach you:
# phone: {kind: ntfy, url: "https://ntfy.example.test/TOPIC"}
