# For Rocky Linux and RHEL 9, with CRB and EPEL. It has never been built there: see docs/installing.md.

# npm downloads the dashboard's libraries, so that needs the network.
%bcond_without web
%ifarch x86_64
%bcond_without omni_path
%else
%bcond_with omni_path
%endif

Name:           fabwatch
Version:        0.1.0
Release:        1%{?dist}
Summary:        Read-only monitor for InfiniBand and Omni-Path fabrics
# No licence has been chosen for fabwatch. The dashboard includes Preact and uPlot, under MIT.
License:        LicenseRef-Not-Chosen
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc meson python3 systemd-rpm-macros
BuildRequires:  expat-devel glib2-devel gnutls-devel jansson-devel libconfuse-devel libcsv-devel
BuildRequires:  libcurl-devel libevent-devel libmicrohttpd-devel rdma-core-devel sqlite-devel
BuildRequires:  systemd-devel zlib-devel
%if %{with web}
BuildRequires:  nodejs >= 1:18
BuildRequires:  npm
%endif
%if %{with omni_path}
BuildRequires:  opa-libopamgt-devel
%endif
%{?systemd_requires}

%description
fabwatchd watches the links, counters, subnet managers and routes of a fabric,
keeps their history, raises alerts, and serves a dashboard, a JSON API and
Prometheus metrics. fabwatch checks a fabric, or a dump of one, from the command
line. Neither changes the fabric or clears a counter.

%prep
%autosetup

%build
%meson -Dwerror=false -Dtests=false -Dweb=%{?with_web:enabled}%{!?with_web:disabled} \
    -Domni_path=%{?with_omni_path:enabled}%{!?with_omni_path:disabled}
%meson_build

%install
%meson_install
install -D -m 0644 config/fabwatch.conf %{buildroot}%{_sysconfdir}/fabwatch/fabwatch.conf
%if %{with web}
for name in preact uplot; do
    install -D -m 0644 %{_vpath_builddir}/api/web/node_modules/$name/LICENSE \
        %{buildroot}%{_docdir}/fabwatch/licenses/$name
done
%endif

%post
%sysusers_create %{_sysusersdir}/fabwatch.conf
udevadm control --reload && udevadm trigger --subsystem-match=infiniband_mad || :
%systemd_post fabwatchd.service fabwatch-check.timer

%preun
%systemd_preun fabwatchd.service fabwatch-check.timer

%postun
%systemd_postun_with_restart fabwatchd.service

%files
%{_bindir}/fabwatch
%{_bindir}/fabwatchd
%dir %{_sysconfdir}/fabwatch
%config(noreplace) %{_sysconfdir}/fabwatch/fabwatch.conf
%{_unitdir}/fabwatch*
%{_sysusersdir}/fabwatch.conf
%{_udevrulesdir}/70-fabwatch.rules
%{_datadir}/bash-completion/completions/fabwatch*
%{_datadir}/fabwatch
%{_docdir}/fabwatch
%{_mandir}/man1/fabwatch.1*
%{_mandir}/man8/fabwatchd.8*
