mail: {kind: maildir, path: ~/sent}
