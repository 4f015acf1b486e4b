import type { Survey } from "../../project/gating.ts";
import type { Route } from "../../providers/gating.ts";
import { addressOf } from "../../pve/transport/proxy.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import type { ClusterEndpoints } from "./upstream.ts";

const PVE_PORT = 8006;

function hostOf(url: URL): string {
  return `${url.hostname}:${addressOf(url).port}`;
}

/** Says which hosts are clusters, and where their requests go. */
export class Router {
  /** The hosts whose requests go to `--endpoint`. */
  readonly #rerouted = new Set<string>();

  constructor(private readonly survey: Survey) {
    for (const { url } of survey.routes) if (url) this.#reroute(url);
  }

  /** Undefined for a host that is to be left alone. */
  destinationOf(provider: string, url: URL): ClusterEndpoints | undefined {
    const route = this.#routeOf(provider, url);
    if (!route) return undefined;
    this.#reroute(url);
    const { endpoints } = this.survey;
    return { endpoints: endpoints.length > 0 ? endpoints : [url.origin], trust: route.trust, proxy: route.proxy };
  }

  #routeOf(provider: string, url: URL): Route | undefined {
    const { routes, traits } = this.survey;
    const strictFirst = routes.toSorted((a, b) => Number(a.trust.insecure) - Number(b.trust.insecure));
    const named = strictFirst.filter((route) => route.url && hostOf(route.url) === hostOf(url));
    const exact = named.find((route) => route.provider === provider) ?? named[0];
    if (exact) return exact;
    const own = routes.filter((route) => route.provider === provider);
    const open = own.find((route) => !route.url);
    if ([...traits].some(([name, { proxyVariable }]) => name === provider && proxyVariable)) return open;
    return addressOf(url).port === PVE_PORT || this.#isListed(hostOf(url)) ? open : undefined;
  }

  #isListed(host: string): boolean {
    return this.survey.endpoints.some((endpoint) => hostOf(new URL(endpoint)) === host);
  }

  /** Two hosts may be two clusters, and a write meant for one must never reach the other. */
  #reroute(url: URL): void {
    if (this.survey.endpoints.length === 0) return;
    const hosts = [...new Set([...this.#rerouted, hostOf(url)])];
    if (hosts.length > 1 && !hosts.every((host) => this.#isListed(host))) {
      throw new UserError(
        `the providers name ${listed(hosts)}, and --endpoint can stand in for only one cluster`,
        "If they are nodes of one cluster, give each of them as an --endpoint too. If not, leave out --endpoint and TFPX_ENDPOINT.",
      );
    }
    this.#rerouted.add(hostOf(url));
  }
}
