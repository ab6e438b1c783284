# The server, for Home Assistant, Bazarr and OpenAI's clients. See docs/clients.md.
# The image is built from the .deb of a release, which must be in dist/.
services:
  fluister:
    build: .
    command: serve --model base --host 0.0.0.0 --wyoming-port 10300 --no-library
    restart: unless-stopped
    environment:
      FLUISTER_API_KEY: ${FLUISTER_API_KEY:-}
    ports:
      # To let other machines in, remove "127.0.0.1:". Set FLUISTER_API_KEY first. It protects port 8080, but not Wyoming's 10300.
      - 127.0.0.1:8080:8080
      - 127.0.0.1:10300:10300
    volumes:
      - models:/cache

volumes:
  models:
