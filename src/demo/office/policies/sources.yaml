inbox: {kind: maildir, path: ~/inbox}
