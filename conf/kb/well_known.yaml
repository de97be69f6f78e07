# Part of kb=builtin. Model-written from general knowledge, without reference to any corpus.
# Each entry is an English Wikipedia title with further names by language. English ones always apply.
LOC:
  countries:
    United Kingdom: {en: UK|Britain|Great Britain, es: Gran Bretaña, nl: VK|Groot-Brittannië, de: Großbritannien, fr: Grande-Bretagne, da: Storbritannien}
    United States: {en: US|USA|America, es: EEUU|EE. UU.|EUA, nl: VS|Amerika, de: Amerika, fr: Amérique, da: Amerika}
    United Arab Emirates: {en: UAE, es: EAU, nl: VAE, de: VAE, fr: EAU}
    Democratic Republic of the Congo: {en: DRC|DR Congo|Congo|Zaire, es: RDC, fr: RDC}
    Soviet Union: {en: USSR, es: Unión Soviética|URSS, nl: Sovjet-Unie, de: Sowjetunion|UdSSR, fr: Union soviétique|URSS, da: Sovjetunionen}
    Yugoslavia: {nl: Joegoslavië, de: Jugoslawien, fr: Yougoslavie, da: Jugoslavien}
    Czechoslovakia: {es: Checoslovaquia, nl: Tsjecho-Slowakije, de: Tschechoslowakei, fr: Tchécoslovaquie, da: Tjekkoslovakiet}
    Bosnia and Herzegovina: {en: Bosnia, nl: Bosnië, de: Bosnien, fr: Bosnie, da: Bosnien}
    Myanmar: {en: Burma, es: Birmania, nl: Birma, de: Birma, fr: Birmanie}
    England: {es: Inglaterra, nl: Engeland, fr: Angleterre}
    Scotland: {es: Escocia, nl: Schotland, de: Schottland, fr: Écosse, da: Skotland}
    Wales: {es: Gales, fr: Pays de Galles}
    Northern Ireland: {es: Irlanda del Norte, nl: Noord-Ierland, de: Nordirland, fr: Irlande du Nord, da: Nordirland}
ORG:
  international bodies:
    European Union: {en: EU, es: Unión Europea|UE, nl: Europese Unie, de: Europäische Union, fr: Union européenne|UE, da: Den Europæiske Union}
    European Commission: {es: Comisión Europea, nl: Europese Commissie, de: Europäische Kommission|EU-Kommission, fr: Commission européenne, da: Europa-Kommissionen}
    European Parliament: {es: Parlamento Europeo, nl: Europees Parlement, de: Europäisches Parlament|Europaparlament, fr: Parlement européen, da: Europa-Parlamentet}
    European Central Bank: {en: ECB, es: Banco Central Europeo|BCE, nl: Europese Centrale Bank, de: Europäische Zentralbank|EZB, fr: Banque centrale européenne|BCE}
    European Economic Community: {en: EEC|European Community, es: Comunidad Europea|CEE, nl: Europese Gemeenschap|EEG, de: Europäische Gemeinschaft|EWG|EG, fr: Communauté européenne|CEE, da: EF}
    European Space Agency: {en: ESA, es: Agencia Espacial Europea, fr: Agence spatiale européenne}
    Council of Europe: {es: Consejo de Europa, nl: Raad van Europa, de: Europarat, fr: Conseil de l'Europe, da: Europarådet}
    United Nations: {en: UN, es: Naciones Unidas|ONU, nl: Verenigde Naties|VN, de: Vereinte Nationen|UNO, fr: Nations unies|ONU, da: Forenede Nationer|FN, sw: Umoja wa Mataifa}
    United Nations Security Council: {en: Security Council|UNSC, es: Consejo de Seguridad, nl: Veiligheidsraad, de: Sicherheitsrat, fr: Conseil de sécurité, da: Sikkerhedsrådet}
    United Nations High Commissioner for Refugees: {en: UNHCR, es: ACNUR, fr: HCR}
    United Nations Development Programme: {en: UNDP, es: PNUD, fr: PNUD}
    UNESCO: {}
    UNICEF: {}
    World Health Organization: {en: WHO|World Health Organisation, es: Organización Mundial de la Salud|OMS, nl: Wereldgezondheidsorganisatie, de: Weltgesundheitsorganisation, fr: Organisation mondiale de la santé|OMS}
    World Trade Organization: {en: WTO|World Trade Organisation, es: Organización Mundial del Comercio|OMC, nl: Wereldhandelsorganisatie, de: Welthandelsorganisation, fr: Organisation mondiale du commerce|OMC}
    World Food Programme: {en: WFP, es: Programa Mundial de Alimentos|PMA, fr: Programme alimentaire mondial}
    World Bank: {es: Banco Mundial, nl: Wereldbank, de: Weltbank, fr: Banque mondiale, da: Verdensbanken, sw: Benki ya Dunia}
    International Monetary Fund: {en: IMF, es: Fondo Monetario Internacional|FMI, nl: Internationaal Monetair Fonds, de: Internationaler Währungsfonds|IWF, fr: Fonds monétaire international|FMI}
    International Labour Organization: {en: ILO, es: Organización Internacional del Trabajo|OIT, fr: Organisation internationale du travail|OIT}
    International Atomic Energy Agency: {en: IAEA, es: OIEA, fr: AIEA}
    International Criminal Court: {en: ICC, es: Corte Penal Internacional, nl: Internationaal Strafhof, de: Internationaler Strafgerichtshof, fr: Cour pénale internationale}
    International Court of Justice: {en: ICJ, es: Corte Internacional de Justicia, nl: Internationaal Gerechtshof, de: Internationaler Gerichtshof, fr: Cour internationale de justice}
    Food and Agriculture Organization: {en: FAO}
    NATO: {en: North Atlantic Treaty Organization, es: OTAN, nl: NAVO, fr: OTAN}
    OECD: {en: Organisation for Economic Co-operation and Development, es: OCDE, nl: OESO, fr: OCDE}
    OPEC: {en: Organization of the Petroleum Exporting Countries, es: OPEP, fr: OPEP}
    Organization for Security and Co-operation in Europe: {en: OSCE, nl: OVSE, de: OSZE}
    Organization of American States: {en: OAS, es: Organización de los Estados Americanos|OEA}
    African Union: {en: AU, es: Unión Africana, nl: Afrikaanse Unie, de: Afrikanische Union, fr: Union africaine, sw: Umoja wa Afrika}
    Arab League: {es: Liga Árabe, nl: Arabische Liga, de: Arabische Liga, fr: Ligue arabe}
    ASEAN: {en: Association of Southeast Asian Nations}
    ECOWAS: {en: Economic Community of West African States, fr: CEDEAO}
    Mercosur: {}
    Interpol: {}
    Europol: {}
    International Committee of the Red Cross: {en: Red Cross|ICRC, es: Cruz Roja, nl: Rode Kruis, de: Rotes Kreuz, fr: Croix-Rouge|CICR, da: Røde Kors}
    Médecins Sans Frontières: {en: Doctors Without Borders|MSF, es: Médicos Sin Fronteras, nl: Artsen zonder Grenzen, de: Ärzte ohne Grenzen, da: Læger uden Grænser}
    Amnesty International: {en: Amnesty, es: Amnistía Internacional}
    Greenpeace: {}
    International Olympic Committee: {en: IOC, es: Comité Olímpico Internacional|COI, nl: Internationaal Olympisch Comité, fr: Comité international olympique|CIO}
    FIFA: {}
    UEFA: {}
