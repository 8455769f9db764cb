# The exec service with a browser and a desktop, as docs/exec-service.md describes.
# Build the image with `make desktop-image`. Settings go in .env; see .env.example.
name: glovebox-sandbox

services:
  sandbox:
    image: ${SANDBOX_IMAGE:-glovebox-runner:desktop}
    restart: unless-stopped
    # The service creates the user, and keeps its token from the tasks, which run as that user.
    user: root
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
    security_opt: ["no-new-privileges:true"]
    shm_size: 1gb
    ports:
      - 127.0.0.1:${SANDBOX_API_PORT:-3000}:3000
      - 127.0.0.1:${XPRA_PORT:-14500}:14500
    volumes:
      - home:/home/${SANDBOX_USERNAME:-agent}
    # An empty value means the default, and for the token, no authentication.
    environment:
      SANDBOX_API_TOKEN: ${SANDBOX_API_TOKEN:-}
      SANDBOX_API_HOST: ${SANDBOX_API_HOST:-}
      SANDBOX_USERNAME: ${SANDBOX_USERNAME:-}
      SANDBOX_UID: ${SANDBOX_UID:-}
      SANDBOX_GID: ${SANDBOX_GID:-}
      SANDBOX_CHOWN_HOME: ${SANDBOX_CHOWN_HOME:-}
      SANDBOX_BROWSER_DISABLED: ${SANDBOX_BROWSER_DISABLED:-}
      EXEC_INLINE_OUTPUT_LIMIT_BYTES: ${EXEC_INLINE_OUTPUT_LIMIT_BYTES:-}
      EXEC_OUTPUT_DIR: ${EXEC_OUTPUT_DIR:-}
      EXEC_OUTPUT_TTL: ${EXEC_OUTPUT_TTL:-}
      EXEC_CLEANUP_INTERVAL: ${EXEC_CLEANUP_INTERVAL:-}
      XPRA_AUTO_START: ${XPRA_AUTO_START:-}
      XPRA_LOG_FILE: ${XPRA_LOG_FILE:-}
      XPRA_READY_TIMEOUT: ${XPRA_READY_TIMEOUT:-}
      PLAYWRIGHT_MCP_EXECUTABLE_PATH: ${PLAYWRIGHT_MCP_EXECUTABLE_PATH:-}
      TZ: ${TZ:-}
      # Not read from DISPLAY, which in your shell names your own screen.
      DISPLAY: ${SANDBOX_DISPLAY:-}
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:3000/healthz"]
      interval: 5s
      start_period: 1m

volumes:
  home:
