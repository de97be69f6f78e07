# kb=english: these downloads, joined with kb=builtin.
terms:
  Gazetteers of Ratinov and Roth (2009): research use only
  Freebase name lists: from a repository under GPL 3
  FB15k entities and links: Freebase, CC BY; their Wikidata labels, CC0

# Name lists under knowledge/ in the data folder, by type. Those under null are not names.
lists:
  PER:
    - ratinov_roth/known_name.lst
    - ratinov_roth/known_names.big.lst
    - freebase/firstname.5k
    - freebase/lastname.5000
    - freebase/people.person.lastnames
    - freebase/government.politician
    - freebase/sports.pro_athlete
  LOC:
    - ratinov_roth/WikiLocations.lst
    - ratinov_roth/WikiLocationsRedirects.lst
    - ratinov_roth/known_country.lst
    - ratinov_roth/known_place.lst
    - ratinov_roth/known_state.lst
    - freebase/facility
  ORG:
    - ratinov_roth/WikiOrganizations.lst
    - ratinov_roth/WikiOrganizationsRedirects.lst
    - ratinov_roth/known_corporations.lst
    - freebase/book.newspaper
    - freebase/education.university
    - freebase/government.government_agency
    - freebase/sports.sports_league
    - freebase/sports.sports_team
  MISC:
    - ratinov_roth/known_nationalities.lst
  EVENT:
    - ratinov_roth/WikiCompetitionsBattlesEvents.lst
    - ratinov_roth/WikiCompetitionsBattlesEventsRedirects.lst
    - freebase/time.recurring_event
  WORK:
    - ratinov_roth/WikiArtWork.lst
    - ratinov_roth/WikiArtWorkRedirects.lst
    - ratinov_roth/WikiFilms.lst
    - ratinov_roth/WikiFilmsRedirects.lst
    - ratinov_roth/WikiSongs.lst
    - ratinov_roth/WikiSongsRedirects.lst
  PRODUCT:
    - ratinov_roth/WikiManMadeObjectNames.lst
    - ratinov_roth/WikiManMadeObjectNamesRedirects.lst
  null:
    - ratinov_roth/cardinalNumber.txt
    - ratinov_roth/ordinalNumber.txt
    - ratinov_roth/currencyFinal.txt
    - ratinov_roth/measurments.txt
    - ratinov_roth/temporal_words.txt
    - ratinov_roth/known_jobs.lst
    - ratinov_roth/known_title.lst
# Lists with one line for each entity, to which mentions can therefore be linked.
entity_lists:
  - freebase/government.politician
  - freebase/sports.pro_athlete
  - freebase/sports.sports_team
  - ratinov_roth/WikiOrganizations.lst
# An organisation also goes by its name without one of these at either end.
organisation_affixes: >-
  Inc Incorporated Corp Corporation Co Ltd Limited LLC plc PLC AG GmbH SA SpA NV BV AB ASA Oyj
  FC AFC CF SC SK FK NK IF BK SV KV AC AS SS CD UD RC RFC RLFC CCC HC BC VfB VfL TSV
charsets: {ratinov_roth/known_place.lst: latin-1}
# Lists kept all in one case, whose names are given capitals.
caseless: [freebase/firstname.5k, freebase/lastname.5000, freebase/education.university, freebase/time.recurring_event]

fb15k:
  entities: fb15k/entity2wikidata.json
  links: fb15k/triples_fb15k_valid.txt
  # An entity's type is the one that most of its relations imply. The relation
  # /people/person/nationality says that its subject is a people/person, and its object a nationality.
  # A word of the entity's Wikidata description counts as one more relation.
  types:
    PER:
      well-known people:
        subjects: [people/person, people/deceased_person, film/actor, film/producer, film/writer, film/director, film/music_contributor, tv/tv_actor, tv/tv_producer, base/popstra/celebrity, music/group_member, sports/pro_athlete, soccer/football_player, government/politician, influence/influence_node]
        objects: [actor, people_with_this_profession, people_born_here, people, student, instrumentalists, produced_by, executive_produced_by, directed_by, written_by, player, office_holder, spouse, person, participant]
        words: [actor, actress, singer, writer, politician, musician, director, producer, composer, footballer, player, screenwriter, author, comedian, philosopher, poet, novelist]
    LOC:
      well-known places:
        subjects: [location, travel/travel_destination, base/aareas, base/biblioness, film/film_location, olympics/olympic_participating_country, government/political_district, government/governmental_jurisdiction, sports/sports_team_location]
        objects: [nationality, place_of_birth, place_of_death, contains, containedby, location, country, film_release_region, citytown, state_province_region, featured_film_locations, adjoins, locations_in_this_time_zone, origin]
        words: [city, county, country, state, town, capital, region, province, island, district, borough, village, municipality, river]
    ORG:
      well-known teams:
        subjects: [sports/sports_team, sports/professional_sports_team, soccer/football_team, american_football/football_team, baseball/baseball_team, basketball/basketball_team, ice_hockey/hockey_team]
        objects: [team, teams, current_club]
        words: [team, club, franchise]
      well-known organisations:
        subjects: [organization/organization, organization/membership_organization, education/educational_institution, education/university, business/business_operation, business/employer, music/record_label, music/musical_group, film/film_distributor, film/production_company, tv/tv_network, government/political_party, government/governmental_body, sports/sports_league]
        objects: [institution, school, schools_of_this_kind, company, companies, organization, distributor, production_companies, label, network, group]
        words: [company, university, college, school, band, organization, label, network, party, corporation, studio, agency, bank, manufacturer]
    MISC:
      well-known languages and peoples:
        subjects: [language/human_language, people/ethnicity, religion/religion]
        objects: [language, languages, languages_spoken, official_language, ethnicity, religion]
        words: [language, ethnic, religion]
    EVENT:
      well-known events:
        subjects: [award/award_ceremony, award/award_category, olympics/olympic_games, military/military_conflict, time/event, film/film_festival_event]
        objects: [ceremony, award, olympics, conflict, events]
        words: [war, ceremony, award, festival]
    WORK:
      well-known works:
        subjects: [film/film, tv/tv_program, award/award_nominated_work, award/award_winning_work, media_common/netflix_title]
        objects: [film, films_in_this_genre, nominated_for, honored_for, program, programs, series, titles]
        words: [film, series, sitcom]
