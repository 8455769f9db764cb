# Adds the browser target's Chromium to a runner that was derived from another image.
# It installs nothing: that image is a repository's choice, and must not run with a network.
ARG BROWSER=glovebox-runner:browser
ARG BASE=glovebox-runner:dev

FROM ${BROWSER} AS browser
USER 0:0
WORKDIR /opt/glovebox/browser
# Chromium takes along every library but glibc's own, and those that NSS loads by name.
RUN cp -rL /usr/lib/chromium chromium && cp -rL /usr/share/fonts fonts && cp -rL /etc/fonts fontconfig && mkdir lib \
 && cp -L $(dpkg -L libnss3 | grep -E '\.(so|chk)$') lib/ \
 && dpkg -L libc6 | sed 's|.*/||' >/tmp/glibc \
 && ldd chromium/chromium chromium/chrome_crashpad_handler chromium/*.so lib/*.so | awk '$2 == "=>" && $3 ~ /^\/(usr|lib)/ {print $1, $3}' | sort -u \
  | while read -r name path; do grep -qxF "$name" /tmp/glibc || cp -L "$path" "lib/$name" || exit; done \
 && sed -i "s|/usr/share/fonts|$PWD/fonts|" fontconfig/fonts.conf \
 && printf '%s\n' '#!/bin/sh' "$(cat /etc/chromium.d/glovebox)" "export LD_LIBRARY_PATH=$PWD/lib FONTCONFIG_PATH=$PWD/fontconfig" \
      "exec $PWD/chromium/chromium"' $CHROMIUM_FLAGS "$@"' >start \
 && chmod +x start

FROM ${BASE}
COPY --from=browser /opt/glovebox/browser /opt/glovebox/browser
COPY --from=browser /opt/glovebox/playwright /opt/glovebox/playwright
COPY --from=browser /usr/local/bin/playwright-cli /usr/local/bin/
ENV PLAYWRIGHT_MCP_EXECUTABLE_PATH=/opt/glovebox/browser/start
# This fails where glibc is older than Chromium needs.
RUN ["/opt/glovebox/browser/start", "--version"]
