# Replace `unset` with a server. For a key, run: reeve secret set model-key
#   {api: openai, url: "http://127.0.0.1:8080/v1", model: NAME}
#   {api: anthropic, url: "https://api.anthropic.com", model: NAME, key: model-key}
default: unset
