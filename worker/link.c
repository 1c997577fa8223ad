#include "worker/link.h"

#include <unistd.h>

#include "ipc/channel.h"

static int monitor = -1;

void link_report_to(int channel)
{
    monitor = channel;
}

void link_report(GatewayMessage kind, GatewayNote note)
{
    AUTO_BUFFER body = {0};
    wire_gateway_note(&WIRE_WRITING(&body), &note);
    if (monitor >= 0 && !channel_send(monitor, kind, &body, -1, NO_DEADLINE))
        _exit(0);
}

const char *link_refuse(const GatewayLink *link, const HttpRequest *request, const char *reason)
{
    enum { LONGEST_PATH = 512 };
    Site site = link->origin.site;
    const char *subject = site_show(site);
    if (request) {
        size_t length = strcspn(request->target, "?");
        site.port = site.port == 80 || site.port == 443 ? 0 : site.port;
        subject = text_format("%.32s %s%s%.*s", request->method, site_show(site),
                              *request->target == '/' ? "" : " ",
                              length < LONGEST_PATH ? (int)length : LONGEST_PATH, request->target);
    }
    link_report(reason == HTTP_NO_RULE ? GATEWAY_UNRULED : GATEWAY_REFUSED,
                (GatewayNote){.subject = subject, .text = reason});
    return text_format("cordon refused %s: %s\n", subject, reason);
}

const char *link_admit_request(const GatewayLink *link, HttpRequest *request)
{
    const char *objection = request_admit(&link->origin, request);
    if (request->withheld)
        link_report(GATEWAY_WARNING,
                    (GatewayNote){.text = text_format("%s got only the stand-in for the secret %s, "
                                                      "because the request did not use TLS",
                                                      link->host, request->withheld)});
    return objection ? link_refuse(link, request, objection) : NULL;
}

const char *link_admit_response(const GatewayLink *link, bool carried_secret, Fields *fields)
{
    const char *objection = response_admit(&link->origin, carried_secret, fields);
    return objection ? link_refuse(link, NULL, objection) : NULL;
}
